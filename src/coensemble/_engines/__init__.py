"""What the methods and the search run on: fitted transforms, trees, learners and executors."""
