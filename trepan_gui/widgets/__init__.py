"""Small controls that panels and pages share."""
