"""Each pass reads a plan and answers one question about it. None of them changes the plan."""
