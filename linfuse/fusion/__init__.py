"""The methods of combining members, and of judging them. Checked arrays go in and come out.

Nothing here reads input or words a result. The modules `comparison`, `explanation`, `saved` and
`estimator` only tell old pickles where their classes now are.
"""
