"""From a table and its columns' roles to the learner's input: steps 1 to 4 of AQ21-OG."""
