"""A lab's own table of syntheses, in whichever notation it keeps."""
