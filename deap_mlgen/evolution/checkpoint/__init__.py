"""What a killed search needs in order to continue."""
