"""The compiled loops behind rings and pores."""
