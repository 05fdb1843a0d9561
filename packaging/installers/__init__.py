"""What build.py and verify.py are made of. It needs only the standard library."""
