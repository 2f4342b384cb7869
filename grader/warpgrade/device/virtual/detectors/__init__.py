"""One file for each detector. `base` has their interface, and `registry` lists them."""
