\\ PARI/GP's side of the benchmark. Each function does one workload, and prints its count a CPU second.
report(count) = print(round(count * 1000 / gettime()));

\\ Counts k.
shallow(first, last) =
{
  my(exponents = 0, found = 0);
  gettime();
  forprime(p = first, last,
    exponents++;
    \\ q = 1 or 7 (mod 8) leaves the k that are 0 or -p (mod 4).
    forstep(k = (-p) % 4, 10^4, [p % 4, (-p) % 4], if(Mod(2, 2*k*p + 1)^p == 1, found++)));
  report(exponents * 10^4);
}

\\ These two count the numbers from an even `first`, odd or not.
cycles(first, count) =
{
  my(sink = fileopen("/dev/null", "w"));
  gettime();
  forstep(n = first + 1, first + count, 2, filewrite(sink, Str(n, ",", znorder(Mod(2, n)))));
  report(count);
}

bydivisor(first, count) =
{
  my(sink = fileopen("/dev/null", "w"), p);
  gettime();
  forprime(q = first, first + count,
    if((q % 8 == 1 || q % 8 == 7) && isprime(p = znorder(Mod(2, q))), filewrite(sink, Str(p, ",", q))));
  report(count);
}

orders() = my(list = primes([2^62 - 400000, 2^62])); gettime(); for(i = 1, #list, znorder(Mod(2, list[i]))); report(#list);
primality() = my(list = vector(2^21, i, bitor(random(2^64), 2^63 + 1))); gettime(); apply(isprime, list); report(#list);
