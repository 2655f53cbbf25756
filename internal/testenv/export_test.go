package testenv

// KeepOffTerminal keeps a test that hides ../shared from telling the terminal that there is none.
func KeepOffTerminal() { announced.Store(errNoSharedFolder.Error(), true) }
