"""What the labels must satisfy, a file for each target, and the compiled terms of the loss."""
