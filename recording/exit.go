package recording

// An Exit ends the thread. It may still run for a moment in the kernel.
type Exit struct{}

func (Exit) isChange() {}
