"""What each kind of file must be like to count as whole."""
