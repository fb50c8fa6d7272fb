"""Get stamps: cut them from tiles, fetch them from an archive, or simulate them."""
