"""What verify.py does with each package."""
