"""What is measured on a bare framework: its net, rings, sites and pores."""
