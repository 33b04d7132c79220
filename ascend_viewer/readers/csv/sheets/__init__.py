"""Tables in CSV and Excel files, as the profiler wrote them or as people saved them again."""
