"""What a root was like, and what each task did to it. It is loaded only when it is used.

`ledger.Ledger` is the way in. It keeps tasks in `tables`, and takes a `snapshot` of the files when
one begins and whenever it is judged. `losses`, `diff` and `undo` compare two snapshots. Only `git`
runs git, only `databases` knows SQLite's side files, and only `upgrade` knows the older formats.
"""
