"""The model as it stands before a tree is grown, one card a file."""
