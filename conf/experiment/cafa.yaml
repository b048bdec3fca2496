# @package _global_
# python -m pfp +experiment=cafa cafa.folder=DIR
# python -m pfp task=train +experiment=cafa data.sequences=... data.annotations=... data.ontology=... model=DIR
# python -m pfp task=predict +experiment=cafa model=DIR query.sequences=...
#
# Predict what experiments will show next, in place of what a protein does. Without a task, make a whole entry.
defaults:
  - override /task: cafa

question: cafa
