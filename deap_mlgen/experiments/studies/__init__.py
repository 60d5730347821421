"""The shipped studies: their specs, the papers' own figures, and the code that makes their reports."""
