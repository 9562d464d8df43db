import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/**
 * Dumps a heap with known waste. Most fields hold 100 objects of one kind, and those whose names start with
 * "fine" look like waste and are none. From JDK 9 on, java.util.concurrent must be opened to it.
 *
 * <p>java Wasteful FILE.hprof
 */
public final class Wasteful {
    static final int COUNT = 100;
    static final int[] NO_INTS = {};
    static Wasteful kept;

    static final class Headers extends HashMap<String, String> {
        /** Hides the map's own. */
        long size = 5;
    }

    static final class Tags extends HashSet<String> {}

    static class Outer {
        final byte[] zeros = new byte[1000];
        Inner own;

        final class Inner {
            Object outer() {
                return Outer.this;
            }
        }

        final class Worker extends Thread {
            @Override
            public void run() {
                while (Outer.this != null) {
                    LockSupport.park();
                }
            }
        }
    }

    static final class Lean {
        final class Inner {
            Object outer() {
                return Lean.this;
            }
        }
    }

    final Object[] copiedStrings = many(i -> new String(secret()));
    final Object[] wideStrings = many(i -> new String(repeat('\u20ac', 20)));
    final Object[] stringsOnOneArray = copiesOnOneArray(new String(repeat('s', 64)));
    final Object[] fineStrings = many(i -> "number " + i);
    /** From JDK 9 on, their arrays have the same two bytes. */
    final Object[] fineCoders = {new String(new char[] {'\u4141'}), new String(new char[] {'A', 'A'})};
    final Object[] fineSameString = Collections.nCopies(COUNT, new String(repeat('o', 30))).toArray();
    final Object[] softStrings = many(i -> new SoftReference<>(new String(repeat('f', 24))));
    Object[] fineWeakStrings;

    final Object[] copiedArrays = many(i -> new long[] {987654321, 2, 3, 4});
    final Object[] copiedLongArrays = {filled(200_000, 1), filled(200_000, 1)};
    final Object[] fineLongArrays = {filled(200_000, 2), filled(200_000, 3)};
    final Object[] fineTypes = {new int[] {0x3f800000, 0x3f800000}, new float[] {1, 1}};
    final Object[] emptyArrays = many(i -> new int[0]);
    final Object[] fineEmptyArrays = many(i -> NO_INTS);
    final Object[] zeroArrays = many(i -> new long[100]);
    final Object[] zeroTails = many(i -> Arrays.copyOf(new int[] {1, 0, 0, 1 << 24}, 100));
    final Object[] nullArrays = many(i -> Arrays.copyOf(new Object[] {this, null, this}, 100));
    final Object[] fineHalfFull = many(i -> Arrays.copyOf(filled(50, i + 1), 100));

    final Object[] integers = many(i -> 1_000_000 + i);
    final Object[] longs = many(i -> 1_000_000L + i);
    final Object[] fineCachedBoxes = many(i -> i % 3 == 0 ? (Object) i : i % 3 == 1 ? (Object) (long) i : true);
    final Object[] fineSharedLong = Collections.nCopies(COUNT, 123_456_789L).toArray();

    final Object[] unusedLists = many(i -> new ArrayList<>());
    final Object[] unusedMaps = many(i -> new HashMap<>());
    final Object[] clearedHeaders = many(i -> shrunk(new Headers(), 1, 0));
    final Object[] fineHeaders = many(i -> new Headers());
    final Object[] fineTags = many(i -> new Tags());
    final Object[] cleared = collections(1, 0);
    final Object[] shrunk = collections(90, 7);
    final Object[] fineGrown = grown();
    final Object[] roomyBuilders = many(i -> new StringBuilder(200).append(repeat('\u20ac', 8)));
    final Object[] fineLowLoad = many(i -> shrunk(new HashMap<>(64, 0.1f), 6, 6));
    final Object[] fineWrappedDeques = many(i -> wrapped());
    final Object fineContendedMap = contended(90);
    final Object contendedMap = contended(7);

    final Object[] inners = many(i -> new Outer().new Inner());
    final Object[] innerPairs = pairs();
    final Object[] fineOuters = many(i -> new Lean());
    final Object[] fineInners = many(i -> ((Lean) fineOuters[i]).new Inner());
    final Object[] fineKeySets = many(i -> shrunk(new TreeMap<>(), 1, 1).keySet());
    final Thread busyWorker = new Outer().new Worker();

    public static void main(String[] args) throws Exception {
        kept = new Wasteful();
        kept.busyWorker.setDaemon(true);
        kept.busyWorker.start();
        kept.fineWeakStrings = many(i -> new WeakReference<>(new String(repeat('w', 24))));
        // With the garbage, so that what is weakly held stays.
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], false);
    }

    static Object[] many(IntFunction<Object> maker) {
        Object[] objects = new Object[COUNT];
        Arrays.setAll(objects, maker);
        return objects;
    }

    /** Reversed, so that the class file does not have it. */
    static char[] secret() {
        return new StringBuilder("42-2retnuh-si-drowssap-a").reverse().toString().toCharArray();
    }

    static char[] repeat(char letter, int count) {
        char[] letters = new char[count];
        Arrays.fill(letters, letter);
        return letters;
    }

    static Object[] copiesOnOneArray(String text) {
        return many(i -> new String(text));
    }

    static byte[] filled(int length, int last) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) 7);
        bytes[length - 1] = (byte) last;
        return bytes;
    }

    /** Adds cached boxes to a map or a collection, and removes all but some. */
    @SuppressWarnings("unchecked")
    static <T> T shrunk(T target, int most, int left) {
        for (int i = 0; i < most; i++) {
            if (target instanceof Map) {
                ((Map<Object, Object>) target).put(i, i);
            } else {
                ((Collection<Object>) target).add(i);
            }
        }
        for (int i = left; i < most; i++) {
            if (target instanceof Map) {
                ((Map<?, ?>) target).remove(i);
            } else {
                ((Collection<?>) target).remove(i);
            }
        }
        return target;
    }

    /** One of each class. Those with an array have 128 places in it, but IdentityHashMap has 512. */
    static Object[] collections(int most, int left) {
        Object[] all = {
            new ArrayList<>(128), new Vector<>(128), new PriorityQueue<>(128), new ArrayDeque<>(127),
            new LinkedList<>(), new TreeMap<>(), new TreeSet<>(), new HashMap<>(128), new LinkedHashMap<>(128),
            new HashSet<>(128), new LinkedHashSet<>(128), new ConcurrentHashMap<>(64), new Hashtable<>(128),
            new WeakHashMap<>(128), new IdentityHashMap<>(128)
        };
        Arrays.setAll(all, i -> shrunk(all[i], most, left));
        return all;
    }

    /** Each class at each size, from where it has outgrown its first array. */
    static Object[] grown() {
        List<Object> all = new ArrayList<>();
        for (int size = 17; size <= 127; size++) {
            for (Object empty : new Object[] {
                new ArrayList<>(), new Vector<>(), new PriorityQueue<>(), new ArrayDeque<>(), new HashMap<>(),
                new LinkedHashSet<>(), new ConcurrentHashMap<>(), new Hashtable<>(), new WeakHashMap<>(),
                new IdentityHashMap<>(), new TreeSet<>(), new LinkedList<>()
            }) {
                all.add(shrunk(empty, size, size));
            }
            all.add(new StringBuilder().append(repeat('b', size)));
        }
        return all.toArray();
    }

    static Object wrapped() {
        ArrayDeque<Object> deque = new ArrayDeque<>(15);
        for (int i = 0; i < 6; i++) {
            deque.addFirst(i);
            deque.addLast(i);
        }
        return deque;
    }

    /** As after threads have fought over it: its `baseCount` is 0, and counter cells have its size. */
    static Object contended(int size) {
        ConcurrentHashMap<Object, Object> map = shrunk(new ConcurrentHashMap<>(64), size, size);
        try {
            Field baseCount = ConcurrentHashMap.class.getDeclaredField("baseCount");
            Method addToCells = ConcurrentHashMap.class.getDeclaredMethod("fullAddCount", long.class, boolean.class);
            baseCount.setAccessible(true);
            addToCells.setAccessible(true);
            baseCount.setLong(map, 0);
            addToCells.invoke(map, size, true);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
        return map;
    }

    /** Each two share an outer, which has a third of its own. */
    static Object[] pairs() {
        Object[] pairs = new Object[COUNT];
        for (int i = 0; i < COUNT; i += 2) {
            Outer outer = new Outer();
            outer.own = outer.new Inner();
            pairs[i] = outer.new Inner();
            pairs[i + 1] = outer.new Inner();
        }
        return pairs;
    }
}
