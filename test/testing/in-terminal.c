/*
 * Runs a command in a new pseudo-terminal, and copies what it prints there. At SIGUSR1 the terminal is closed, as a
 * window is, and "closed" is printed. SIGHUP is passed on. The exit status is the command's, as a shell gives it.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t command;
static volatile sig_atomic_t is_closing;

static void on_signal(int number) {
  if (number == SIGUSR1) is_closing = 1;
  else kill(-command, number);
}

int main(int argc, char **argv) {
  struct pollfd terminal = {.events = POLLIN};
  command = forkpty(&terminal.fd, NULL, NULL, NULL);
  if (argc < 2 || command < 0) return 125;
  if (command == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[1], argv + 1);
    return 127;
  }
  signal(SIGUSR1, on_signal);
  signal(SIGHUP, on_signal);
  setbuf(stdout, NULL);
  char text[4096];
  while (!is_closing) {
    if (poll(&terminal, 1, 20) <= 0) continue;
    ssize_t length = read(terminal.fd, text, sizeof text);
    if (length <= 0) break;
    fwrite(text, 1, length, stdout);
  }
  if (is_closing) {
    close(terminal.fd);
    puts("\nclosed");
  }
  int status;
  waitpid(command, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
