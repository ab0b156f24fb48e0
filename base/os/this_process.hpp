#pragma once

// The running program, as the operating system sees it.

namespace vkvet {

struct Command;

int process_id();

bool stderr_is_terminal();

// Becomes another program. Throws std::system_error if it cannot.
[[noreturn]] void replace_process(const Command& command);

// Has the kernel kill this process when the thread that started it ends.
void end_with_parent();

// Lets other threads go before this one when the cores are busy.
void lower_thread_priority();

// For a long-lived program with many threads, each of which would otherwise keep the most memory that it ever held.
void limit_allocator_caches();
// Hands the memory that is free back to the operating system.
void release_free_memory();

}  // namespace vkvet
