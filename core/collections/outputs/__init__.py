"""Name each output, and publish it so that nothing is lost and a stopped run can continue."""
