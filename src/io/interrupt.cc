#include "io/interrupt.h"

#include <csignal>
#include <initializer_list>

namespace xlatool {
namespace {

volatile std::sig_atomic_t noted_signal = 0;

void NoteSignal(int number) {
  noted_signal = number;
  std::signal(number, SIG_DFL);
}

}  // namespace

void DeferInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, NoteSignal) == SIG_IGN)
      std::signal(number, SIG_IGN);  // As under nohup.
  }
}

bool WasInterrupted() { return noted_signal != 0; }

void EndIfInterrupted() {
  if (WasInterrupted()) std::raise(noted_signal);
}

}  // namespace xlatool
