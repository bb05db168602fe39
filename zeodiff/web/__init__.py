"""The app: the whole loop in a browser, on the user's own machine."""
