"""It defines no solve."""
