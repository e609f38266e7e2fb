public class Hot {
  static volatile long sink;

  static void inner() {
    for (int i = 0; i < 20_000; i++) sink += i;
  }

  public static void main(String[] args) {
    for (long end = System.nanoTime() + 700_000_000; System.nanoTime() < end; ) inner();
  }
}
