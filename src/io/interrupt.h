// What happens when the program is told to stop.

#pragma once

namespace xlatool {

// The one file that would be left unfinished, or null. The path has to stay where it is.
void RemoveOnInterrupt(const char* path);

// From now on, the first Ctrl-C, SIGTERM or SIGHUP is only noted. A second ends the program.
void DeferInterrupts();

bool WasInterrupted();

// Ends the program by the signal that was noted, if any, so that a script around it stops too.
void EndIfInterrupted();

}  // namespace xlatool
