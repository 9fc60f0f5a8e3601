"""What people have, turned into Graphs."""
