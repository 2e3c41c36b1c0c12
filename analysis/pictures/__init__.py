"""What can be measured in a picture: the three constructs, hand-made and deep features, and screening."""
