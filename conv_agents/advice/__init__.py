"""Finding a student's teachers quickly, for `TeacherStudent`."""
