"""Propose marks for answers from the teacher's key, and compute totals.

key             read_key, parse_key, serialize_key
question        Question, Key
question_types  the key parser and the scoring function of each question type
propose         propose, learn_leniency, load_scorer: mark one question across the class
rules           exact scoring of choices, true or false, pairs, numbers and formulas
algebra         the formula parser, equivalence, and checks on working
wording         exact checks on text answers, which follow every TextScorer
text            the TextScorer interface and its implementations
features        the inputs of the default text scorer
language        tokens, grammar and quantities in English, Telugu and Pashto
totals          compute_total: one student's statuses and total
groups          group_answers: similar answers, the most informative first
checks          select_audit_sample, detect_key_disagreement
"""
