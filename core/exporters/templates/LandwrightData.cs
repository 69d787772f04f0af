// The contents of Import.json and Level.json. The fields have the names of the keys.
using System;
using UnityEditor;
using UnityEngine;

namespace Landwright
{
    [Serializable] public class TileEntry { public string file; public int x, z; public float[] position_m; public string[] splats; }
    [Serializable] public class LayerEntry { public string name, file; }
    [Serializable] public class TextureEntry { public string normal; public float tile_size_m; }
    [Serializable] public class MaterialEntry { public string color, normal; public bool cutout; public float roughness; }
    [Serializable] public class LodEntry { public string file; public float max_distance_m; public MaterialEntry[] materials; }
    [Serializable] public class ColliderEntry { public string shape; public float[] center, size; }
    [Serializable] public class AssetEntry
    {
        public string name, kind, file;
        public float size_m;
        public LodEntry[] lods;
        public ColliderEntry[] colliders;
    }
    [Serializable] public class WorldExport
    {
        public string target, instances, level;
        public float[] terrain_size_m;
        public int[] tiles;
        public int resolution, splat_resolution;
        public TileEntry[] files;
        public LayerEntry[] layers;
        public TextureEntry[] ground_textures;
        public AssetEntry[] assets;
        public string[] water;
        public string[] structures = new string[0];
        [NonSerialized] public string directory;

        public T Load<T>(string file) where T : UnityEngine.Object => AssetDatabase.LoadAssetAtPath<T>(directory + file);

        public Texture2D LoadTexture(string file, Action<TextureImporter> configure)
        {
            var importer = (TextureImporter)AssetImporter.GetAtPath(directory + file);
            configure(importer);
            importer.SaveAndReimport();
            return Load<Texture2D>(file);
        }

        public Texture2D LoadNormalMap(string file) =>
            LoadTexture(file, importer => importer.textureType = TextureImporterType.NormalMap);
    }

    [Serializable] public class SplinePoint { public float[] position; public float width; }
    [Serializable] public class SplineEntry { public string name; public SplinePoint[] points; }
    [Serializable] public class MarkerEntry { public string name; public float[] position, forward; }
    [Serializable] public class Level { public SplineEntry[] splines; public MarkerEntry[] markers; public MarkerEntry player_start; }

    public static class ArrayExtensions
    {
        public static Vector3 ToVector(this float[] numbers) => new Vector3(numbers[0], numbers[1], numbers[2]);
    }
}
