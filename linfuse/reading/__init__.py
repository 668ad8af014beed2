"""From files, tables or arrays to one checked value, `Predictions`.

One rule holds throughout: options and column names choose what a column means. The numbers in
a column can make the reader refuse, and never make it choose another meaning.

`pipeline.read_predictions` takes every input through these steps, in this order:

1. `files` (with `text` for CSV) or `objects` (for Python's tables and arrays) makes a `Table`
   for each member;
2. `roles` finds the labels;
3. `members` finds each member's columns, with `class_columns` and `scores`, and then `classes`
   puts the classes in order;
4. `roles` finds the ids, and `rows` matches the rows;
5. `scales` turns the columns into probabilities;
6. `doubts` refuses values that suggest another meaning.

The steps share `layout` (the options and their outcome), `table`, `columns` and `names`. A
column is *free* until it has a role. A *lone score* is one number a row, for two classes.
`scores` finds a lone score's class, and `Description.positive` names the positive class.
"""
