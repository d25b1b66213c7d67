// For a command that has something to save when it is told to stop.

#pragma once

namespace xlatool {

// From now on, the first Ctrl-C, SIGTERM or SIGHUP is only noted. A second ends the program.
void DeferInterrupts();

bool WasInterrupted();

// Ends the program by the signal that was noted, if any, so that a script around it stops too.
void EndIfInterrupted();

}  // namespace xlatool
