#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <memory>
#include <mutex>

#include "core/escape.h"

namespace xlatool {
namespace {

using Clock = std::chrono::steady_clock;

struct State {
  State() { logger.set_pattern("%v"); }

  std::mutex mutex;
  spdlog::logger logger{"xlatool", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool color = false;
  bool wants_bar = false;
  bool has_bar = false;
  Clock::time_point next_bar = Clock::now() + std::chrono::milliseconds(300);
};

State& GetState() {
  static State state;
  return state;
}

struct Level {
  spdlog::level::level_enum value;
  const char* name;
  const char* color;
};

constexpr std::array<Level, 4> kLevels = {{{spdlog::level::debug, "detail", "\033[2m"},
                                           {spdlog::level::info, "note", "\033[1;36m"},
                                           {spdlog::level::warn, "warning", "\033[1;33m"},
                                           {spdlog::level::err, "error", "\033[1;31m"}}};

void EraseBar(State& state) {
  if (std::exchange(state.has_bar, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace

void ConfigureLog(LogLevel least, bool color) {
  State& state = GetState();
  state.logger.set_level(kLevels[static_cast<size_t>(least)].value);
  state.color = color;
  state.wants_bar = least != LogLevel::kError && isatty(STDERR_FILENO);
}

void Log(LogLevel level, std::string_view text) {
  State& state = GetState();
  const Level& row = kLevels[static_cast<size_t>(level)];
  const std::lock_guard lock(state.mutex);
  if (!state.logger.should_log(row.value)) return;
  EraseBar(state);
  const std::string line =
      Cat("xlatool: ", state.color ? row.color : "", row.name, ":", state.color ? "\033[0m " : " ",
          Join(Split(text, '\n'), "\n", Printable));
  state.logger.log(row.value, spdlog::string_view_t(line));
}

void ShowProgress(std::string_view label, uint64_t done, uint64_t total) {
  constexpr size_t kWidth = 30, kLabelWidth = 36;
  State& state = GetState();
  if (!state.wants_bar) return;
  const std::lock_guard lock(state.mutex);
  if (Clock::now() < state.next_bar) return;
  state.next_bar = Clock::now() + std::chrono::milliseconds(100);
  state.has_bar = true;
  const size_t filled = done * kWidth / total;
  if (label.size() > kLabelWidth) label.remove_prefix(label.size() - kLabelWidth);
  const std::string bar =
      Cat("\r", Printable(label), " [", std::string(filled, '#'), std::string(kWidth - filled, '.'),
          "] ", done * 100 / total, "%\033[K");
  std::fputs(bar.c_str(), stderr);
}

void ClearProgress() {
  State& state = GetState();
  const std::lock_guard lock(state.mutex);
  EraseBar(state);
}

}  // namespace xlatool
