\\ PARI/GP's side of the benchmark. Each line of output is a workload's name and its count a CPU second.
report(name, count) = printf("%s %.4e\n", name, count * 1000 / gettime());

shallow(first, last) =
{
  my(exponents = 0, found = 0);
  gettime();
  forprime(p = first, last,
    exponents++;
    \\ q = 1 or 7 (mod 8) leaves the k that are 0 or -p (mod 4).
    forstep(k = (-p) % 4, 10^4, [p % 4, (-p) % 4], if(Mod(2, 2*k*p + 1)^p == 1, found++)));
  report("shallow", exponents * 10^4);
}

cycles(count) =
{
  my(sink = fileopen("/dev/null", "w"));
  gettime();
  forstep(n = 10^9 + 1, 10^9 + 2*count, 2, filewrite(sink, Str(n, ",", znorder(Mod(2, n)))));
  report("cycles", count);
}

orders(list) = gettime(); for(i = 1, #list, znorder(Mod(2, list[i]))); report("orders", #list);
primality(list) = gettime(); apply(isprime, list); report("primality", #list);

shallow(10^8, 10^8 + 20000);
cycles(300000);
orders(primes([2^62 - 400000, 2^62]));
primality(vector(2^21, i, bitor(random(2^64), 2^63 + 1)));
