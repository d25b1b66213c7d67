#include "io/interrupt.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace xlatool {
namespace {

constexpr std::array kInterrupts = {SIGINT, SIGTERM, SIGHUP};

volatile std::sig_atomic_t noted_signal = 0;

void NoteSignal(int number) {
  noted_signal = number;
  std::signal(number, SIG_DFL);
}

std::atomic<const char*> unfinished_file = nullptr;

void RemoveAndEnd(int number) {
  if (const char* path = unfinished_file) unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void DeferInterrupts() {
  for (const int number : kInterrupts) {
    if (std::signal(number, NoteSignal) == SIG_IGN)
      std::signal(number, SIG_IGN);  // As under nohup.
  }
}

void RemoveOnInterrupt(const char* path) {
  unfinished_file = path;
  if (!path) return;
  for (const int number : kInterrupts) {
    // One that is ignored or deferred stays so.
    if (const auto old = std::signal(number, RemoveAndEnd); old != SIG_DFL)
      std::signal(number, old);
  }
}

bool WasInterrupted() { return noted_signal != 0; }

void EndIfInterrupted() {
  if (WasInterrupted()) std::raise(noted_signal);
}

}  // namespace xlatool
