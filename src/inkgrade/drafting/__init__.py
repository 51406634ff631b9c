"""Draft a key from question papers, marking schemes and the teacher's own booklet.

sources    DOCX, PDF, text, tables and scans to lines of text
notation   how papers write labels, marks and instructions, in English, Telugu and Pashto
numbering  which numbered lines are questions, and which are lists within them
outline    lines to sections and numbered questions
content    one question's lines to its prompt, options, sub-parts, answer and value points
paper      one document to a flat list of questions, with their sections' marks and choices
merging    several documents to one list of questions
booklet    the answers in a handwritten booklet
draft      draft_key: the rows of a key, with the cells that need confirmation
"""
