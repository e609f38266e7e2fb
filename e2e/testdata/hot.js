"use strict";

function inner(text) {
  return JSON.parse(text).length;
}

function outer() {
  const text = JSON.stringify(Array.from({ length: 20 }, (_, i) => ({ i })));
  let sum = 0;
  for (const end = Date.now() + 700; Date.now() < end; ) sum += inner(text);
  return sum;
}

outer();
