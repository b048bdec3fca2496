# @package _global_
# python -m pfp task=train +experiment=cafa data.sequences=... data.annotations=... data.ontology=... model=DIR
# python -m pfp task=predict +experiment=cafa model=DIR query.sequences=...
#
# Predict what experiments will show next, in place of what a protein does.
question: cafa
