"""What each form asks for, and how that maps to the API's parameters."""
