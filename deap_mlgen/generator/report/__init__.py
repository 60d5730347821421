"""What is measured on a finished benchmark."""
