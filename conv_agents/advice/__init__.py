"""For `TeacherStudent`: the chances of advice, and finding a student's teachers quickly."""
