"""What a learner is, and the parts that learners share."""
