"""Results for teaching: item analysis, attainment, students' reports and registers over several exams."""
