"""What a task has destroyed. `watch.py` compares the tree with the one that sealing kept.

`harm.py` judges one file, and `moves.py` and `transient.py` say what only looks like a loss.
"""
