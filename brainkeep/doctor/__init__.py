"""`brainkeep doctor`: what is wrong with this installation, and what to do about it. It changes nothing."""
