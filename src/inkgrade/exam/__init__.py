"""The stored exam, its history, and the pipeline that fills it.

    store       create_exam, open_exam, is_exam, Exam (key, title, set_title, published), and the errors
    pipeline    grade; configure, process, has_work
    background  Background: a thread that runs `process`, reports its progress and rewrites the tables
    shelf       Shelf: the exams in a directory, the example, and a Background for each
    keys        set_key, key_version, preview_wording, accept_wording
    roster      read_roster, set_roster, members
    intake      add_files
    booklets    booklets, booklet, find_booklet
    pages       pages, page, flagged_pages, page_image, crop_image
    outlines    outlined_pages, drawn_region
    readings    reading_of, read_again
    arrange     move_pages, give_pages, make_booklet, split_booklet, merge_booklets, split_loose_pages,
                turn_page, set_aside, name_student, dismiss_file; arrangement, arranging
    paper_sets  get_paper_set, choose_paper_set
    omissions   dismiss_omissions
    review      queue, next_booklet, answer, booklet_answers, question_answers, like_answers, count_due,
                draw_audit, audit_result
    claims      Claims: leases the review queue to concurrent graders
    decisions   decide, decide_group, comment, correct_transcript, assign_box, undo
    undo        undo_last_action, find_last_action
    history     history
    results     register, write_tables
    statistics  statistics
    grades      get_boundaries, set_boundaries
    checks      summary, notices, publish, reopen
    exports     export_exam, write_marked_booklet, marked_booklets

A function that changes something has committed it to disk when it returns. Slow work that follows from
a change (reading pages, scoring a class again) is left to `process`; until then the answers are pending.

The subpackages are internal: `ingestion` adds input files, `stages` holds the steps of `process`, `reports`
builds notices, `analysis` implements `inkgrade.analyze_exam` and its neighbors, and
`repositories` holds all SQL and the migrations.
"""
