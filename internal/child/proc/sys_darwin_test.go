package proc

// blockSignals has no use on macOS, where the mask is not promised.
func blockSignals() {}
