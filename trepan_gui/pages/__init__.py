"""What the centre of the window can show. Each page talks to the session alone."""
